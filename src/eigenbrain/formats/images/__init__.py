"""Volumes and CIFTI files, on disk or as objects of nibabel's."""
