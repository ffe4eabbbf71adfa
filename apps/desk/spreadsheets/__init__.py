"""Starting or revising a benchmark from a spreadsheet, or any items file, with no manifest to write.

The file is kept (`uploads`), and a form is filled with guesses (`guessing`). The maintainer's choices become
a manifest (`manifests`) and then an ordinary draft (`drafting`), which is checked and published as any other.
"""
