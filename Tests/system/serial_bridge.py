"""A pseudo-terminal, linked as ./tty, with a Rootcanal controller behind it.

Like a real board, the controller carries on when a host closes the port.
"""

import os
import select
import socket
import tty

from emulated_air import EXTENDED_PORT

controller = socket.create_connection(("127.0.0.1", EXTENDED_PORT))
controller.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
board, port = os.openpty()
tty.setraw(port)
os.symlink(os.ttyname(port), "tty")
print("bridging")
while True:
    ready, _, _ = select.select([board, controller], [], [])
    if board in ready:
        controller.sendall(os.read(board, 4096))
    if controller in ready:
        data = controller.recv(4096)
        if not data:
            break
        controller.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        os.write(board, data)
