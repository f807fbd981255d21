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
  - Start from what you have:
      - first-analysis.md
      - arrays.md
      - panels.md
      - pairs.md
      - plasma.md
      - cohorts.md
  - Data going in:
      - input.md
      - alleles.md
      - references.md
      - biology.md
  - Answers:
      - probabilities.md
      - regions.md
      - purity.md
      - patients.md
  - Results going out:
      - figures.md
      - output.md
  - Running it:
      - pipelines.md
      - api.md
      - from-r.md
  - How it works:
      - model.md
      - paper-model.md
      - benchmarks.md
      - code-map.md
