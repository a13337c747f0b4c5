"""The reader of ``--bids``: the output folders of fMRIPrep, XCP-D and PETPrep."""
