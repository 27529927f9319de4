"""Runs PyTorch code that was written for a GPU, by putting the device behind `torch.cuda`."""


def enable() -> None:
    """Gives PyTorch a `cuda` device in this process and its children, as `python -m unwarp.torch` does.

    It may come before or after `import torch`, but not after autograd has been used.
    """
    from unwarp.torch.script import session

    session.start(session.Options())
