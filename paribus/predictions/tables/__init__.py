"""Reading a predictions file that is a table, whose columns do not say what they mean."""
