# The hooks use the tools that .ci/install installs, so they give the same results as CI.
repos:
  - repo: local
    hooks:
      - id: format
        name: Format the sources
        entry: .ci/lint --fix
        language: system
        pass_filenames: false
        exclude: \.md$
      - id: lint
        name: Run the linters
        entry: .ci/lint
        language: system
        pass_filenames: false
        exclude: \.md$
