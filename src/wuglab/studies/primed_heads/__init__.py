"""Does adapting to primes move the attention of syntactic heads?"""
