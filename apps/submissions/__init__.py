"""Systems, their submissions and claims, and the evaluations of those."""
