"""What every other package needs: errors, limits, the home folder and tables of text."""
