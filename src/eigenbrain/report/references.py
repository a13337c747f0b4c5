"""The works that a Methods paragraph can cite."""

#: By the words that cite each.
_REFERENCES = {
    "Benjamini and Hochberg 1995": (
        "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical and powerful "
        "approach to multiple testing. Journal of the Royal Statistical Society B 57, 289-300."
    ),
    "Collins et al. 2024": (
        "Collins GS, Moons KGM, Dhiman P, et al. (2024). TRIPOD+AI statement: updated guidance for reporting "
        "clinical prediction models that use regression or machine learning methods. BMJ 385, e078378. "
        "doi:10.1136/bmj-2023-078378"
    ),
    "Desikan et al. 2006": (
        "Desikan RS, Ségonne F, Fischl B, et al. (2006). An automated labeling system for subdividing the "
        "human cerebral cortex on MRI scans into gyral based regions of interest. NeuroImage 31(3), 968-980. "
        "doi:10.1016/j.neuroimage.2006.01.021"
    ),
    "Freedman and Lane 1983": (
        "Freedman D, Lane D (1983). A nonstochastic interpretation of reported significance levels. Journal "
        "of Business and Economic Statistics 1, 292-298."
    ),
    "Haufe et al. 2014": (
        "Haufe S, Meinecke F, Görgen K, et al. (2014). On the interpretation of weight vectors of linear "
        "models in multivariate neuroimaging. NeuroImage 87, 96-110. doi:10.1016/j.neuroimage.2013.10.067"
    ),
    "Hu et al. 2016": (
        "Hu C, Sepulcre J, Johnson KA, et al. (2016). Matched signal detection on graphs: theory and "
        "application to brain imaging data classification. NeuroImage. doi:10.1016/j.neuroimage.2015.10.026"
    ),
    "Johnson et al. 2007": (
        "Johnson WE, Li C, Rabinovic A (2007). Adjusting batch effects in microarray expression data using "
        "empirical Bayes methods. Biostatistics 8(1), 118-127. doi:10.1093/biostatistics/kxj037"
    ),
    "Pohl": (
        "Pohl M. Graph-structured data classification based on spectral methods and the generalized "
        "likelihood ratio test. GitHub: pohl-michel/fourier-glrt-based-graph-classification."
    ),
    "Power et al. 2012": (
        "Power JD, Barnes KA, Snyder AZ, Schlaggar BL, Petersen SE (2012). Spurious but systematic "
        "correlations in functional connectivity MRI networks arise from subject motion. NeuroImage 59(3), "
        "2142-2154. doi:10.1016/j.neuroimage.2011.10.018"
    ),
    "Schaefer et al. 2018": (
        "Schaefer A, Kong R, Gordon EM, et al. (2018). Local-global parcellation of the human cerebral "
        "cortex from intrinsic functional connectivity MRI. Cerebral Cortex 28(9), 3095-3114. "
        "doi:10.1093/cercor/bhx179"
    ),
    "Shen et al. 2017": (
        "Shen X, Finn ES, Scheinost D, et al. (2017). Using connectome-based predictive modeling to predict "
        "individual behavior from brain connectivity. Nature Protocols 12(3), 506-518. "
        "doi:10.1038/nprot.2016.178"
    ),
    "Tzourio-Mazoyer et al. 2002": (
        "Tzourio-Mazoyer N, Landeau B, Papathanassiou D, et al. (2002). Automated anatomical labeling of "
        "activations in SPM using a macroscopic anatomical parcellation of the MNI MRI single-subject brain. "
        "NeuroImage 15(1), 273-289. doi:10.1006/nimg.2001.0978"
    ),
    "Vickers and Elkin 2006": (
        "Vickers AJ, Elkin EB (2006). Decision curve analysis: a novel method for evaluating prediction "
        "models. Medical Decision Making 26(6), 565-574. doi:10.1177/0272989X06295361"
    ),
    "Wang et al. 2016": (
        "Wang J, Wilson RC, Hancock ER (2016). fMRI Activation Network Analysis Using Bose-Einstein "
        "Entropy. S+SSPR 2016, LNCS 10029, 218-228."
    ),
    "Zalesky et al. 2010": (
        "Zalesky A, Fornito A, Bullmore ET (2010). Network-based statistic: identifying differences in brain "
        "networks. NeuroImage 53, 1197-1207."
    ),
}


def references_in(*texts: str) -> list[str]:
    """The works that some texts cite, by first author."""
    text = " ".join(texts)
    return [reference for citation, reference in _REFERENCES.items() if citation in text]
