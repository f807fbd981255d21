site_name: rjacgh
site_description: Bayesian DNA copy-number calling
strict: true
use_directory_urls: false  # The built site can then be read from a folder.
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs
  highlightjs: false  # It would be fetched from the network.

markdown_extensions:
  - tables
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_style: numpy
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
            heading_level: 3
            show_root_heading: true
            show_source: false
            show_bases: false
            members_order: source
            separate_signature: true

nav:
  - index.md
  - Start:
      - first-analysis.md
      - probabilities.md
  - Use:
      - input.md
      - references.md
      - alleles.md
      - purity.md
      - patients.md
      - biology.md
      - regions.md
      - cohorts.md
      - figures.md
      - output.md
      - pipelines.md
      - from-r.md
  - Reference:
      - model.md
      - paper-model.md
      - benchmarks.md
      - api.md
      - code-map.md
