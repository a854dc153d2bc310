"""Regression models: from columns to a design matrix, and from that to a fit."""
