- id: quoth-code-check
  name: Quoth code decisions
  description: Block a commit that breaks a fresh decision. It needs a Quoth server and a key.
  entry: quoth code check --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
