"""Which relative clauses prime each other? (Prasad, van Schijndel & Linzen 2019)"""
