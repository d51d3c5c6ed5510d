"""Several servers under one control plane, each with the files of some projects."""
