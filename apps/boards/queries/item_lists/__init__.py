"""Lists of items that may be long: searching them, and an evaluation's verdict on each."""
