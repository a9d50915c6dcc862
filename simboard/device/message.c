#include "simboard/device/message.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#define FLAG_REPLY 0x01u
#define FLAG_NO_REPLY 0x10u
#define FLAG_ERROR 0x20u

bool message_receive(int socket, struct message *message)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct iovec part = {&message->header, sizeof(message->header)};
    struct msghdr parts = {.msg_iov = &part,
                           .msg_iovlen = 1,
                           .msg_control = control,
                           .msg_controllen = sizeof(control)};

    errno = 0;
    if (recvmsg(socket, &parts, MSG_WAITALL) != sizeof(message->header))
        return false;
    message->file = -1;
    if (CMSG_FIRSTHDR(&parts))
        memcpy(&message->file, CMSG_DATA(CMSG_FIRSTHDR(&parts)), sizeof(int));
    message->body_size = message->header.size - sizeof(message->header);
    if (message->body_size > sizeof(message->body)) {
        errno = EMSGSIZE;
        return false;
    }
    memset(&message->body, 0, sizeof(message->body));
    return !message->body_size ||
           recv(socket, &message->body, message->body_size, MSG_WAITALL) == message->body_size;
}

bool message_reply(int socket, struct message *message, int error)
{
    struct message_header *header = &message->header;
    struct iovec parts[] = {{header, sizeof(*header)},
                            {&message->body, error ? 0 : message->body_size}};

    if (header->flags & FLAG_NO_REPLY)
        return true;
    header->size = parts[0].iov_len + parts[1].iov_len;
    header->flags = FLAG_REPLY | (error ? FLAG_ERROR : 0);
    header->error = error;
    return sendmsg(socket, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_NOSIGNAL) ==
           header->size;
}
