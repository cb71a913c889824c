"""Joins the tables that one system reads to those that another defines."""
