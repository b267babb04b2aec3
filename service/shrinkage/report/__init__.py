"""SVG plots and the HTML report."""
