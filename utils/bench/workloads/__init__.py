"""The workloads of the suite `plain`. Every module here needs PyTorch."""
