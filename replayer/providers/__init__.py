"""What differs between providers: the requests that they accept, their errors and their prices."""
