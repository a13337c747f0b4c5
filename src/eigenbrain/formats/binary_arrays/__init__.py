"""Series and matrices in binary files: NumPy's, MATLAB's and parcellated CIFTI."""
