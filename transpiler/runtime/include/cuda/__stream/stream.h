// Of the two classes for streams, there is only the one that does not own its stream.
#pragma once

#include <cuda/__stream/stream_ref.h>
