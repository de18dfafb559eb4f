import numpy as np


def reference(image, amount):
    padded = np.pad(image.astype(float), [(0, 0), (1, 1), (0, 0)], "edge")
    return image + amount * (image - (padded[:, :-2] + padded[:, 2:]) / 2)
