import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { connect, createServer, type AddressInfo, type Server } from "node:net";
import { pipeline, type Duplex } from "node:stream";
import ipaddr from "ipaddr.js";

/** What a proxy was asked for, such as "socks api.test:443 as me:secret". Cleared before each test. */
export const proxied: string[] = [];
beforeEach(() => void proxied.splice(0));

const closers: (() => void)[] = [];
afterAll(() => closers.forEach((close) => close()));

/** Serves until the file's tests have ended, and returns the port. */
export async function serve(server: Server, host: "127.0.0.1" | "::1" = "127.0.0.1") {
  closers.push(() => server.close());
  server.on("connection", (socket) => closers.push(() => socket.destroy()));
  await once(server.listen(0, host), "listening");
  return (server.address() as AddressInfo).port;
}

const note = (how: string, target: string, login?: string) =>
  proxied.push(`${how} ${target}${login ? ` as ${login}` : ""}`);

/** Every host is this machine to these proxies, so only a request that goes through one reaches a name in .test. */
function join(client: Duplex, target: string, greeting: string | Buffer) {
  const upstream = connect(Number(target.split(":").at(-1)), "127.0.0.1", () => client.write(greeting));
  pipeline(client, upstream, client, () => undefined);
}

/** It refuses the password "wrong" with 407, and the host unknown.test with 404. */
export function httpProxy(tls?: https.ServerOptions) {
  const loginOf = ({ headers }: http.IncomingMessage) =>
    Buffer.from(headers["proxy-authorization"]?.slice("Basic ".length) ?? "", "base64").toString();
  const forward: http.RequestListener = (request, response) => {
    const { host, port, pathname } = new URL(request.url!);
    note("forward", host, loginOf(request));
    http.get({ host: "127.0.0.1", port, path: pathname, headers: request.headers, agent: false }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
    );
  };
  const server = tls ? https.createServer(tls, forward) : http.createServer(forward);
  return server.on("connect", (request: http.IncomingMessage, client: Duplex) => {
    note("connect", request.url!, loginOf(request));
    client.on("error", () => undefined);
    if (loginOf(request).endsWith(":wrong")) client.end("HTTP/1.1 407 Who?\r\n\r\n");
    else if (request.url!.startsWith("unknown.test")) client.end("HTTP/1.1 404 Not Found\r\n\r\n");
    else join(client, request.url!, "HTTP/1.1 200 OK\r\n\r\n");
  });
}

/** RFC 1928, with the login of RFC 1929 where the client offers one. It refuses the password "wrong". */
export function socksProxy() {
  return createServer((client) => {
    const next = async () => (await once(client, "data"))[0] as Buffer;
    const talk = async () => {
      const offersLogin = (await next()).subarray(2).includes(2);
      client.write(Buffer.from([5, offersLogin ? 2 : 0]));
      let login = "";
      if (offersLogin) {
        const message = await next();
        login = `${message.subarray(2, 2 + message[1]!)}:${message.subarray(3 + message[1]!)}`;
        if (login.endsWith(":wrong")) return void client.end(Buffer.from([1, 1]));
        client.write(Buffer.from([1, 0]));
      }
      const request = await next();
      const host = request[3] === 3 ? request.subarray(5, -2) : ipaddr.fromByteArray([...request.subarray(4, -2)]);
      const target = `${host}:${request.readUInt16BE(request.length - 2)}`;
      note("socks", target, login);
      join(client, target, Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    };
    talk().catch(() => client.destroy());
  });
}
