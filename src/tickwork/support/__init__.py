"""Utilities that depend on no machine and no IR: file access, large integers and cheap bulk allocation."""
