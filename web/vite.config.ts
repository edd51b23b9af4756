import { defineConfig } from "vite";

export default defineConfig({
  build: {
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 2000, // Swagger UI, which only the API page loads
    license: { fileName: "licenses.md" },
    rolldownOptions: { input: ["index.html", "docs.html"], checks: { pluginTimings: false } },
  },
  server: { proxy: { "^/(api/|openapi.json)": { target: "http://127.0.0.1:8642", changeOrigin: false } } },
});
