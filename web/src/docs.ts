import SwaggerUI from "swagger-ui-dist/swagger-ui-es-bundle.js";
import "swagger-ui-dist/swagger-ui.css";

// The validator is a service on the internet.
SwaggerUI({ url: "/openapi.json", dom_id: "#app", validatorUrl: null, deepLinking: true });
