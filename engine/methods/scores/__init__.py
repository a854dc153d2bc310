"""How well scores predict outcomes, and how well raters or items agree."""
