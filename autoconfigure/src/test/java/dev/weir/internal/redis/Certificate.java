package dev.weir.internal.redis;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;

/** A self-signed certificate for loopback and its key, as PEM files. */
record Certificate(Path pem, Path key) {

    static Certificate createIn(Path directory) throws IOException, GeneralSecurityException {
        String keytool =
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
        String options = "-genkeypair -alias redis -keyalg EC -dname CN=localhost -ext san=dns:localhost,ip:127.0.0.1"
                + " -keystore store.p12 -storepass secret -J-XX:TieredStopAtLevel=1";
        ProcessBuilder command = new ProcessBuilder(keytool).directory(directory.toFile());
        command.command().addAll(List.of(options.split(" ")));
        command.start().onExit().join();
        char[] password = "secret".toCharArray();
        KeyStore store = KeyStore.getInstance(directory.resolve("store.p12").toFile(), password);
        return new Certificate(
                write(
                        directory.resolve("redis.crt"),
                        "CERTIFICATE",
                        store.getCertificate("redis").getEncoded()),
                write(
                        directory.resolve("redis.key"),
                        "PRIVATE KEY",
                        store.getKey("redis", password).getEncoded()));
    }

    private static Path write(Path file, String label, byte[] der) throws IOException {
        String body = Base64.getMimeEncoder().encodeToString(der);
        return Files.writeString(file, "-----BEGIN " + label + "-----\n" + body + "\n-----END " + label + "-----\n");
    }
}
