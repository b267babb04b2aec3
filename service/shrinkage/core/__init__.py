"""The statistics: arrays in, frozen dataclasses out."""
