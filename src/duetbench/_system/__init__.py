"""What duetbench needs of the machine that it runs on.

Environment variables, secrets, files that appear whole, sockets and certificates, and who may reach
a server of ours. Nothing here knows of episodes or models.
"""
