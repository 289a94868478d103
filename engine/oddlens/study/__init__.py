"""Does removing the top of a ranking help a classifier?"""
