#error unwarp does not provide cub::DeviceBatchedTopK
