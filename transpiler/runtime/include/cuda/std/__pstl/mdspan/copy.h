// Left out of the headers that include it, since it needs the driver API.
#pragma once
