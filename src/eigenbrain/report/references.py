"""The works that a Methods paragraph can cite."""

#: By the words that cite each.
_REFERENCES = {
    "Haufe et al. 2014": (
        "Haufe S et al. (2014). On the interpretation of weight vectors of linear models in multivariate "
        "neuroimaging. NeuroImage 87, 96-110."
    ),
    "Hu et al. 2016": (
        "Hu C et al. (2016). Matched signal detection on graphs: theory and application to brain imaging "
        "data classification. NeuroImage."
    ),
    "Johnson et al. 2007": (
        "Johnson WE, Li C, Rabinovic A (2007). Adjusting batch effects in microarray expression data using "
        "empirical Bayes methods. Biostatistics 8, 118-127."
    ),
    "Pohl": (
        "Pohl M. Graph-structured data classification based on spectral methods and the generalized "
        "likelihood ratio test. GitHub: pohl-michel/fourier-glrt-based-graph-classification."
    ),
    "Shen et al. 2017": (
        "Shen X et al. (2017). Using connectome-based predictive modeling to predict individual behavior "
        "from brain connectivity. Nature Protocols 12, 506-518."
    ),
    "entropy kernel": (
        "Wang J, Wilson RC, Hancock ER (2016). fMRI Activation Network Analysis Using Bose-Einstein "
        "Entropy. S+SSPR 2016, LNCS 10029, 218-228."
    ),
}


def references_in(text: str) -> list[str]:
    """The works that a text cites, by first author."""
    return [reference for citation, reference in _REFERENCES.items() if citation in text]
