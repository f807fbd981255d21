"""Human genes that a report names before their neighbours.

The lists are model-labelled: well-known targets of copy-number change, and the genes of DNA repair
that a tumour board asks about. They order what is shown, and no call rests on them.
"""

import polars as pl

_ONCOGENES = """
    AKT1 AKT2 AKT3 ALK AR AURKA BCL2 BCL2L1 BCL6 BRAF BRD4 CCND1 CCND2 CCND3 CCNE1 CD274 CDK4 CDK6
    CRKL E2F3 EGFR ERBB2 ERBB3 ESR1 FGF19 FGF3 FGF4 FGFR1 FGFR2 FGFR3 FGFR4 FLT3 FOXA1 GLI1 GLI2
    HRAS IGF1R IRS2 JAK2 KDR KIT KRAS MAP2K1 MAPK1 MCL1 MDM2 MDM4 MET MITF MYB MYC MYCL MYCN NKX2-1
    NRAS OTX2 PAK1 PDCD1LG2 PDGFRA PIK3CA PIK3CB PPM1D RAF1 REL RET RICTOR SOX2 TERT VEGFA YAP1
    ZNF217
"""
_SUPPRESSORS = """
    APC ARID1A ARID1B ARID2 ATM ATRX AXIN1 B2M BAP1 BARD1 BRCA1 BRCA2 BRIP1 CDH1 CDK12 CDKN1B CDKN2A
    CDKN2B CDKN2C CHEK2 CIC CREBBP DICER1 FANCA FAT1 FBXW7 FH FUBP1 IKZF1 KDM6A KEAP1 KMT2C KMT2D
    MAP2K4 MAP3K1 MEN1 MLH1 MSH2 MSH6 MTAP NF1 NF2 PALB2 PAX5 PBRM1 PIK3R1 PMS2 PTCH1 PTEN RAD51B
    RAD51C RAD51D RB1 RNF43 SDHB SETD2 SMAD4 SMARCA4 SMARCB1 STK11 SUFU TET2 TGFBR2 TNFAIP3 TP53
    TSC1 TSC2 VHL WT1
"""
#: The genes for which each change matters.
TARGETS = {"gain": _ONCOGENES.split(), "loss": _SUPPRESSORS.split()}


def is_target(name: pl.Expr, *changes: str) -> pl.Expr:
    """Whether a gene is a known target of these changes, or of either. Case does not matter."""
    return name.str.to_uppercase().is_in([g for each in changes or TARGETS for g in TARGETS[each]])
