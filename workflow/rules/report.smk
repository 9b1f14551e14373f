# The table of claims, and the report.


rule published:
    """Every result that the config asks for."""
    input:
        rules.carroll.input,
        rules.li_nara.input,
        rules.studies.input,
        rules.catalogue.input,
        rules.targets.input,
        rules.recordings.input,
