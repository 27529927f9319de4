// A project's own copy of CUB 1 or 2 includes this, and uses nothing from it.
#pragma once
