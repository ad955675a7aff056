"""The record that describes an operator, and the tools with which its cases are built."""
