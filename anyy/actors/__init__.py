"""The pykka actors that run sessions."""
