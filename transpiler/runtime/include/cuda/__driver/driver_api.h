// libcu++ manages devices, memory and launches through parts of the driver API that we lack. The headers
// beside this one keep the rest of it from needing them.
#error "unwarp does not provide the classes of libcu++ for devices, events, buffers and launches"
