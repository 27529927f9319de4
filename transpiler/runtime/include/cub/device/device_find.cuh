#error unwarp does not provide cub::DeviceFind
