"""Outgoing email, which waits in the database until it is sent, and sign-ups that await confirmation."""
