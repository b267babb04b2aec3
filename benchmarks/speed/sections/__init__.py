"""Each public function here is a section: it takes a Bench and prints tables under its docstring."""
