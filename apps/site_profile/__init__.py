"""What the site says about itself: its name, its introduction and its contact."""
