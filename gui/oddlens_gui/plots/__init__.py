"""What the plots of several pages share. All of it imports pyqtgraph, which is slow to load."""
