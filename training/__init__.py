"""Training the network of the neural method. Run ``python -m training.train``."""
