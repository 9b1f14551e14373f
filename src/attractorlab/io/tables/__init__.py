"""Text tables as instruments and spreadsheets save them."""

from attractorlab.io.tables.numbers import read_table as read_table
