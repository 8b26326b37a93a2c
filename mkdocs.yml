site_name: featsieve
site_description: Fast feature selection, with reasons, for wide, incomplete, mixed-type tables
site_dir: build/site
strict: true
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
hooks: [docs/hooks.py]
exclude_docs: hooks.py
validation:
  links:
    anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            heading_level: 2
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            merge_init_into_class: true
            inherited_members: [fit, transform, explain]
            filters: ["!^_"]

nav:
  - index.md
  - Start:
      - choosing.md
      - migrating.md
  - Guides:
      - guide-risk.md
      - guide-regression.md
      - guide-forecast.md
      - guide-biomarkers.md
  - Using a selector:
      - tables.md
      - results.md
      - warnings.md
      - evidence.md
      - compare.md
      - reports.md
      - dask.md
  - Files and the command line:
      - cli.md
      - files.md
  - Methods:
      - sieve.md
      - sieve-cv.md
      - all-relevant.md
      - prune.md
      - filters.md
      - rmfs.md
      - su-p.md
      - reducts.md
  - Measurements:
      - accuracy.md
      - calibration.md
      - speed.md
      - published.md
  - api.md
  - design.md
