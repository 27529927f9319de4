#error unwarp does not provide cub::DeviceSegmentedScan
