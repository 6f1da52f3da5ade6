"""The file formats behind `torch.load` and `torch.save`."""
