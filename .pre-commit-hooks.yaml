# Each hook judges all that is staged: deleting one page can break another.
- id: vault-integrity
  name: "vault: links, properties and secrets"
  entry: vault-hook integrity
  language: python
  pass_filenames: false
  always_run: true
  verbose: true  # or warnings would not be shown
  stages: [pre-commit]
- id: vault-backlinks
  name: "vault: back-links"
  entry: vault-hook backlinks
  language: python
  pass_filenames: false
  always_run: true
  verbose: true  # or warnings would not be shown
  stages: [pre-commit]
- id: vault-citations
  name: "vault: citations"
  entry: vault-hook citations
  language: python
  pass_filenames: false
  always_run: true
  verbose: true  # or warnings would not be shown
  stages: [pre-commit]
